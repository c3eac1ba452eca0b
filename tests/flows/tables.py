"""A flow that books tables, for the tests to vary."""

from agentplatform.flows import AgentStatus, InputField, OutputField, StandardAgent, flowagent

GUESTS, DAY = "For how many?", "On which day?"


def check_guests(value):
    if not value.isdigit() or not 1 <= int(value) <= 8:
        raise ValueError("We seat 1 to 8.")
    return True


def table_flow(**options):
    @flowagent(**options)
    class Table(StandardAgent):
        booked = []

        guests = InputField(GUESTS, description="The size of the party", validator=check_guests)
        day = InputField(DAY)
        area = InputField("Where?", required=False, default="inside")
        code = OutputField(str, "The booking's code")

        def get_approval_prompt(self):
            return f"Book {self.guests} on {self.day}?"

        async def on_running(self, msg):
            self.booked.append((self.guests, self.day))
            self.code = f"T-{len(self.booked)}"
            return self.make_result(AgentStatus.COMPLETED, f"Booked {self.guests} on {self.day}, {self.area}.")

    return Table
