PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE events (id integer, changed text, name text);
INSERT INTO events VALUES(1,'2024-03-01 00:00:00','a');
INSERT INTO events VALUES(2,'2024-03-02 00:00:00','b');
INSERT INTO events VALUES(-3,'2024-03-03 00:00:00','c');
CREATE TABLE IF NOT EXISTS "copy" (
  "id" INTEGER NOT NULL,
  "changed" TEXT NOT NULL,
  "name" TEXT NOT NULL,
  PRIMARY KEY ("id"),
  CONSTRAINT "pactline_id.gt" CHECK ("id" > 0)
);
INSERT INTO copy VALUES(1,'2024-03-01 00:00:00','a');
INSERT INTO copy VALUES(2,'2024-03-02 00:00:00','b');
CREATE TABLE IF NOT EXISTS "versions" (
  "id" INTEGER NOT NULL,
  "changed" TEXT NOT NULL,
  "name" TEXT NOT NULL,
  "valid_from" TEXT NOT NULL,
  "valid_to" TEXT,
  PRIMARY KEY ("id", "valid_from"),
  CONSTRAINT "pactline_id.gt" CHECK ("id" > 0)
);
INSERT INTO versions VALUES(1,'2024-03-01 00:00:00','a','2027-01-01 03:50:30.815532+00:00',NULL);
INSERT INTO versions VALUES(2,'2024-03-02 00:00:00','b','2027-01-01 03:50:30.815532+00:00',NULL);
CREATE TABLE IF NOT EXISTS "rejects" (
  "id" TEXT,
  "changed" TEXT,
  "name" TEXT,
  "_rule" TEXT NOT NULL,
  "_line" INTEGER,
  "_run_id" TEXT NOT NULL
);
INSERT INTO rejects VALUES('-3','2024-03-03 00:00:00','c','id.gt',NULL,'first');
CREATE TABLE IF NOT EXISTS "_pactline_runs" (
  "format_version" INTEGER NOT NULL,
  "pipeline" TEXT NOT NULL,
  "sink" TEXT NOT NULL,
  "run_id" TEXT NOT NULL,
  "node" TEXT NOT NULL,
  "write_mode" TEXT NOT NULL,
  "row_count" INTEGER NOT NULL,
  "published_at" TEXT NOT NULL,
  PRIMARY KEY ("pipeline", "sink", "run_id")
);
INSERT INTO _pactline_runs VALUES(1,'stored','copy','first','copy','merge',2,'2027-01-01 03:50:30.815532+00:00');
INSERT INTO _pactline_runs VALUES(1,'stored','versions','first','versions','history',2,'2027-01-01 03:50:30.815532+00:00');
INSERT INTO _pactline_runs VALUES(1,'stored','rejects','first','new.quarantine','append',1,'2027-01-01 03:50:30.815532+00:00');
CREATE TABLE IF NOT EXISTS "_pactline_state" (
  "format_version" INTEGER NOT NULL,
  "pipeline" TEXT NOT NULL,
  "sink" TEXT NOT NULL,
  "extract_node" TEXT NOT NULL,
  "cursor_value" TEXT NOT NULL,
  "source_digest" TEXT NOT NULL,
  "where_digest" TEXT NOT NULL,
  "parameters_digest" TEXT NOT NULL,
  "steps_digest" TEXT NOT NULL,
  "cursor_column" TEXT NOT NULL,
  "run_id" TEXT NOT NULL,
  "invalid_rows" INTEGER NOT NULL,
  PRIMARY KEY ("pipeline", "sink", "extract_node")
);
INSERT INTO _pactline_state VALUES(1,'stored','copy','new','2024-03-02 00:00:00','5638c2632a573db4','08786ead94b79c72','c956667a40b02908','8a1d00ad0c9999ea','changed','first',1);
INSERT INTO _pactline_state VALUES(1,'stored','rejects','new','2024-03-02 00:00:00','5638c2632a573db4','08786ead94b79c72','c956667a40b02908','8a1d00ad0c9999ea','changed','first',1);
COMMIT;
