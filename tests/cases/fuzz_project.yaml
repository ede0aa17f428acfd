# A seed for tests/unit/fuzz_test.cpp. Its tables are those of language.yaml.
name: fuzz
contracts:
  V:
    columns:
      {seven: integer, zero: integer, big: integer, least: integer, nothing: integer,
       price: "decimal(18,2)", rate: "decimal(6,4)", wide: "decimal(38,0)", half: float, huge: float,
       word: string, padded: string, digits: string, yes: boolean, day: date, moment: timestamp}
  L:
    columns: {id: {type: integer, ge: 1}, name: string, amount: "decimal(6,2)"}
    key: [id]
  R:
    columns: {id: integer, tag: {type: string, values: [x, y]}}
transformations:
  Keep:
    inputs: {r: R}
    parameters: {ids: {type: "array<integer>", default: [1, 2]}}
    outputs: {result: R}
    sql: select * from r where id = any(:ids)
pipeline:
  v: {extract: v, contract: V}
  l: {extract: l, contract: L}
  r: {extract: r, contract: R, on_invalid: reject, max_invalid: "1%", references: [{columns: [id], to: l}]}
  kept: {step: Keep}
  answer: {sql_file: query.sql}
tests:
  keeps the listed ids:
    transformation: Keep
    given: {r: [{id: 1, tag: x}, {id: 3, tag: y}]}
    expect: [{id: 1, tag: x}]
