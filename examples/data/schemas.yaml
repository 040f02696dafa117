$defs:
  values:
    type: object
    required: [replicas, image]
    properties:
      replicas: { type: integer, minimum: 1 }
  order:
    type: object
    required: [id, customer, total]
    properties:
      status: { enum: [pending, shipped] }
      total: { type: number, minimum: 0 }
