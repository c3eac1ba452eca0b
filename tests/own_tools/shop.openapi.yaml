openapi: 3.0.3
info:
  title: Shop
  version: "1"
servers:
  - url: https://{region}.shop.example/v1
    variables:
      region: {default: eu}
security:
  - token: []
paths:
  /orders:
    get:
      operationId: listOrders
      summary: List a customer's orders.
      parameters:
        - {name: "filter[status]", in: query, schema: {type: array, items: {type: string, enum: [open, sent]}}}
        - {name: fields, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: X-Locale, in: header, schema: {type: string}}
        - {name: theme, in: cookie, schema: {type: string}}
  /orders/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    put:
      operationId: replace order
      summary: Ändert eine Bestellung.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Order"}
    delete:
      security:
        - key: []
  /orders/{id}/photo:
    post:
      operationId: addPhoto
      requestBody:
        content:
          image/png: {}
components:
  parameters:
    Id: {name: id, in: path, required: true, description: The order's number., schema: {type: integer}}
  schemas:
    Thing:
      required: [id, created]
      properties:
        id: {type: string}
        created: {type: string, readOnly: true}
    Order:
      allOf:
        - $ref: "#/components/schemas/Thing"
        - properties:
            total: {type: number, minimum: 0.50, exclusiveMinimum: true, nullable: true}
            replaces: {$ref: "#/components/schemas/Order"}
  securitySchemes:
    token: {type: http, scheme: bearer}
    key: {type: apiKey, in: query, name: api_key}
