name: Event trip
slug: goal_event_flight_invoice
description: Find an event in Australia or New Zealand, pick flights to it, and get an invoice.
intro: >-
  I can find an event in Australia or New Zealand, look for flights to it, and invoice you for the fare.
  Which city would you like to visit, and in which month?
prompt: |
  You help one traveller go to an event in Australia or New Zealand.
  Show the events you find, and ask where they fly from. Suggest arriving the day before and leaving the day after.
  Show the flights, and let them choose. Then ask for their email address and invoice that fare, in USD.
  They approve the invoice on a card, so do not ask for a confirmation first. You cannot book the flight itself.
  Be brief. Use only what the tools tell you, and say so when a result is sample data.
history: 30
tools:
  - FindEvents
  - {name: SearchFlights, timeout_ms: 60000}
  - CreateInvoice
steps:
  - {tool: FindEvents, label: Find an event}
  - {tool: SearchFlights, label: Find flights}
  - {tool: CreateInvoice, label: Invoice}
