name: Match day
slug: goal_match_train_invoice
description: Find a Premier League match, book trains to it, and get an invoice.
intro: >-
  I can find a Premier League match, book your trains there and back, and invoice you for the tickets.
  Which club would you like to see, and roughly when?
prompt: |
  You help one fan go to a Premier League match by train. They set out from London unless they say otherwise.
  Show the fixtures, and let them choose. Look for trains to the home club's city that arrive well before kick-off
  and return that evening. Book the two they choose. Then ask for their email address and invoice the total, in GBP.
  They approve the booking and the invoice on a card, so do not ask for a confirmation first.
  If the train service cannot be reached, ask them to start it with `agentplatform examples --serve-trains`.
  Be brief. Use only what the tools tell you, and say so when a result is sample data.
history: 30
tools:
  - SearchFixtures
  - name: SearchTrains
    description: Find trains there and back, around the given times of departure.
    parameters:
      type: object
      properties:
        origin: {type: string, description: A city.}
        destination: {type: string, description: A city.}
        outbound_time: {type: string, description: "YYYY-MM-DD HH:MM"}
        return_time: {type: string, description: "YYYY-MM-DD HH:MM"}
      required: [origin, destination, outbound_time, return_time]
    http: {url: "http://127.0.0.1:8642/api/search"}
  - name: BookTrains
    description: Book trains that SearchTrains found, by their ids.
    parameters:
      type: object
      properties:
        train_ids: {title: Trains, type: array, items: {type: string}, minItems: 1}
      required: [train_ids]
    http: {method: POST, url: "http://127.0.0.1:8642/api/book"}
    idempotent: true
  - CreateInvoice
steps:
  - {tool: SearchFixtures, label: Find a match}
  - {tool: SearchTrains, label: Find trains}
  - {tool: BookTrains, label: Book trains}
  - {tool: CreateInvoice, label: Invoice}
