# The project whose tables the dumps beside it hold.
name: stored
parameters:
  skipped: {type: string, default: x}
contracts:
  Event:
    columns: {id: {type: integer, gt: 0}, changed: timestamp, name: string}
    key: [id]
pipeline:
  new: {extract: new, contract: Event, on_invalid: quarantine, quarantine: rejects}
  all: {extract: all, contract: Event}
  copy: {load: copy, from: new}
  versions: {load: versions, from: all}
profiles:
  local:
    resources:
      db: {url: "sqlite:///shop.db"}
    assets:
      new: {resource: db, table: events, cursor: changed, where: "name <> :skipped"}
      all: {resource: db, table: events, where: id > 0}
      rejects: {resource: db, table: rejects}
      copy: {resource: db, table: copy, write_mode: merge}
      versions: {resource: db, table: versions, write_mode: history}
