# The wizard. Each question's name is a property, and has an entry in FIELDS in runtime/wizard/interview.py, which
# checks the answer, skips what the provider does not need, and adds the buttons for providers, connections and models.
name: Agent Father
slug: agent-father
description: Creates and deploys an agent from a few questions.
packages:
  - steps:
      - type: output
        outputs:
          - action: CONVERSATION_START
            messages:
              - >-
                Hi! Let's create your agent. It takes about three minutes, and you can refine everything afterwards.
                Say **back** or **cancel** at any time.

      - type: interview
        questions:
          - name: provider
            label: Provider
            step: 0
            text: Which provider should run your agent's model?
            hint: The model is the AI that writes its answers. Choose the company where you have an account.

          - name: baseUrl
            label: Address
            step: 0
            text: What is the address of the model server?
            depends_on: provider
            otherwise: ""

          - name: location
            label: Location
            step: 0
            text: In which location should the model run?
            hint: "`global` has the most models. A region keeps your data there."
            depends_on: provider
            quick_replies: [global, us-central1, europe-west4]

          - name: agentName
            label: Name
            step: 1
            text: What would you like to name your agent?

          - name: intro
            label: Intro
            step: 2
            text: What should be the intro message?
            hint: Every conversation opens with it.
            quick_replies: ["Hello! How can I help?"]

          - name: prompt
            label: System prompt
            step: 3
            text: What system prompt would you like to use?
            hint: Tell the model who it is and how to behave. Your users never see this.
            quick_replies: [You are a helpful assistant]

          - name: apiKey
            label: API key
            step: 4
            kind: secret
            text: Enter the API key you would like to use
            hint: You find it in your account with the provider. It is stored encrypted and never shown again.
            depends_on: provider, baseUrl, location

          - name: modelName
            label: Model
            step: 5
            text: What's the model name?
            depends_on: provider, baseUrl

          - name: temperature
            label: Temperature
            step: 6
            text: What temperature would you like to set?
            hint: How much its wording varies, from 0 (steady) to 1 (varied). For support, 0.2 is good.
            quick_replies: ["0.2", "0.7", {label: The model's default, value: default}]

          - name: timeout
            label: Timeout
            step: 7
            text: What would you like to set for request timeout?
            hint: How long the model may stay silent, as `15s` or in milliseconds.
            quick_replies:
              - {label: 15 seconds, value: "15000"}
              - {label: 30 seconds, value: "30000"}
              - {label: 60 seconds, value: "60000"}

          - name: enableBuiltInTools
            label: Built-in tools
            step: 8
            text: Would you like to enable built-in tools?
            hint: Tools let it calculate, search the web and so on. Documents and your own systems come afterwards.
            quick_replies:
              - {label: "Yes, enable tools", value: "true"}
              - {label: "No, just simple chat", value: "false"}

          - name: builtInToolsWhitelist
            label: Tools
            step: 9
            text: Which tools to enable?
            hint: Pick a button, or type their names, as in `calculator, datetime`.
            depends_on: enableBuiltInTools
            when:
              - type: dynamicvaluematcher
                configs: {valuePath: properties.enableBuiltInTools, valueOperator: equals, value: "true"}
            otherwise: []
            # A button shows only if the server has every tool that it names.
            quick_replies:
              - {label: Enable all tools, value: "[]"}
              - {label: Calculator & Web Search, value: '["calculator","websearch"]'}
              - {label: "Calculator, Web, DateTime", value: '["calculator","websearch","datetime"]'}
              - {label: Calculator only, value: '["calculator"]'}

          - name: conversationHistoryLimit
            label: History
            step: 10
            text: How many conversation turns to include in context?
            hint: How far back it remembers within a chat. A turn is one message and its answer; more of them cost more.
            quick_replies:
              - {label: 10 turns (recommended), value: "10"}
              - {label: 20 turns, value: "20"}
              - {label: Unlimited (-1), value: "-1"}

          - name: confirm
            label: Summary
            step: 11
            text: Continue with creating this connector agent?
            quick_replies:
              - {label: Create the agent!, value: "yes"}
              - {label: Cancel this, value: "no"}

      - type: create_agent
        actions: confirmed

      - type: rules
        groups:
          - rules:
              - name: Done
                conditions:
                  - type: connector
                    operator: OR
                    conditions:
                      - {type: actionmatcher, actions: created}
                      - {type: actionmatcher, actions: cancelled}
                actions: CONVERSATION_END

      - type: output
        outputs:
          - action: created
            messages:
              - |-
                It's all done! Your agent was successfully created!

                - [Chat with {{ properties.agentName | escape_markdown }}]({{ properties.chatUrl }})
                - [Add documents for it to answer from]({{ properties.documentsUrl }})
                - [Refine it in the admin]({{ properties.adminUrl }}), where you add tools and put it on your site
                - [Managed agent API]({{ properties.apiDocsUrl }}): `{{ properties.managedUrl }}`

                To call it from a program, [create an API key]({{ properties.keysUrl }}) or ask an owner for one, put it in `AGENTPLATFORM_KEY` and run:

                ```sh
                {{ properties.curl }}
                ```
          - action: cancelled
            messages:
              - Cancelled. Nothing was created, and no key was kept.
