# yaml-language-server: $schema=../../schema/pactline.schema.json
contracts:
  # What the pipeline accepts.
  RawCustomer:
    description: An account, as its owner typed it.
    columns:
      customer_id: {type: integer, gt: 0}
      first_name: string
      last_name: string
      email: {type: string, pattern: "@"}
      country: {type: string, pattern: "^[A-Za-z]{2}$", description: A country code in any case.}
    key: [customer_id]
  RawOrder:
    description: An order for some number of one product.
    columns:
      order_id: {type: integer, gt: 0}
      customer_id: integer
      sku: string
      quantity: {type: integer, gt: 0}
      unit_price: {type: "decimal(8,2)", ge: 0, description: In euros on the day of the order.}
      discount_percent: {type: integer, ge: 0, le: 100}
      status: {type: string, values: [placed, paid, cancelled]}
      ordered_at: timestamp
      updated_at: {type: timestamp, description: The shop sets it on every change. In UTC.}
    key: [order_id]
    checks:
      updated_after_order: updated_at >= ordered_at
  RawShipment:
    description: A parcel that has left a depot.
    columns:
      shipment_id: {type: integer, gt: 0}
      order_id: integer
      shipped_on: date
      delivered_on: {type: date, nullable: true, description: Null while it is on its way.}
      updated_at: {type: timestamp, description: The shop sets it on every change. In UTC.}
    key: [shipment_id]
    checks:
      delivered_after_shipping: delivered_on >= shipped_on
  Product:
    description: A line of the price list. A product that is withdrawn keeps its line.
    columns:
      sku: {type: string, pattern: "^[A-Z]{3}-[0-9]{2}$", description: The article number.}
      name: string
      category: {type: string, values: [tea, teaware]}
      price: {type: "decimal(8,2)", gt: 0, description: In euros.}
      discontinued: boolean
    key: [sku]
    min_rows: 1
  Stock:
    description: How much of one product one depot holds.
    columns:
      depot: string
      sku: string
      on_hand: {type: integer, ge: 0}
      reserved: {type: integer, ge: 0, description: The part that is promised to orders.}
    key: [depot, sku]
    checks:
      reserved_is_on_hand: reserved <= on_hand
  Review:
    description: One rating of one product.
    columns:
      review_id: {type: integer, gt: 0}
      sku: string
      stars: {type: integer, ge: 1, le: 5}
    key: [review_id]

  # What it publishes.
  Customer:
    description: A customer. The warehouse keeps every version.
    version: 1.0.0
    columns:
      customer_id: {type: integer, gt: 0}
      full_name: string
      email: {type: string, description: In lower case.}
      country: {type: string, pattern: "^[A-Z]{2}$", description: A country code in upper case.}
    key: [customer_id]
    min_rows: 1
  Order:
    description: The latest valid state of an order, cancelled or not.
    version: 1.0.0
    columns:
      order_id: {type: integer, gt: 0}
      customer_id: integer
      sku: string
      ordered_on: date
      status: {type: string, values: [placed, paid, cancelled]}
      quantity: {type: integer, gt: 0}
      total: {type: "decimal(12,2)", ge: 0, description: "In euros, rounded once to the cent."}
    key: [order_id]
  Delivery:
    description: The latest state of a parcel.
    version: 1.0.0
    columns:
      shipment_id: {type: integer, gt: 0}
      order_id: integer
      shipped_on: date
      delivered_on: {type: date, nullable: true}
      days_in_transit: {type: integer, nullable: true, ge: 0, description: Null until it arrives.}
    key: [shipment_id]
  ProductOverview:
    description: A product that is on sale.
    version: 1.0.0
    columns:
      sku: string
      name: string
      category: {type: string, values: [tea, teaware]}
      price: {type: "decimal(8,2)", gt: 0, description: In euros.}
      in_stock: {type: integer, ge: 0, description: What the depots hold and have not reserved.}
      reviews: {type: integer, ge: 0}
      rating: {type: "decimal(2,1)", nullable: true, ge: 1, le: 5, description: Null if unrated.}
    key: [sku]
  Shortage:
    description: A product of which there is too little.
    version: 1.0.0
    columns:
      sku: string
      name: string
      in_stock: {type: integer, ge: 0}
    key: [sku]
