-- The shop's database on its first evening. It runs as it is in sqlite3, duckdb and psql.
create table customers (
  customer_id integer primary key,
  first_name text not null,
  last_name text not null,
  email text not null,
  country text not null
);
create table orders (
  order_id integer primary key,
  customer_id integer not null,
  sku text not null,
  quantity integer not null,
  unit_price numeric(8, 2) not null,
  discount_percent integer not null,
  status text not null,
  ordered_at timestamp not null,
  updated_at timestamp not null
);
create table shipments (
  shipment_id integer primary key,
  order_id integer not null,
  shipped_on date not null,
  delivered_on date,
  updated_at timestamp not null
);
create table stock (
  depot text not null,
  sku text not null,
  on_hand integer not null,
  reserved integer not null,
  primary key (depot, sku)
);
create table reviews (
  review_id integer primary key,
  sku text not null,
  stars integer not null
);

insert into customers values
  (1, 'Ada', 'Lovelace', 'Ada@Example.com', 'gb'),
  (2, 'Grace ', 'Hopper', 'grace@example.com', 'US'),
  (3, 'Alan', 'Turing', ' alan@example.com', 'GB'),
  (4, 'Emmy', 'Noether', 'emmy@example.com', 'de');

-- 104 has no quantity, and 105 no customer.
insert into orders values
  (101, 1, 'TEA-01', 3, 4.45, 10, 'paid', '2025-03-03 08:10:00', '2025-03-03 08:12:00'),
  (102, 2, 'POT-01', 1, 39.00, 0, 'paid', '2025-03-03 09:30:00', '2025-03-03 09:31:00'),
  (103, 3, 'TEA-02', 2, 7.90, 0, 'placed', '2025-03-03 11:00:00', '2025-03-03 11:00:00'),
  (104, 1, 'CUP-01', 0, 6.50, 0, 'placed', '2025-03-03 13:45:00', '2025-03-03 13:45:00'),
  (105, 9, 'TEA-01', 1, 4.45, 0, 'paid', '2025-03-03 17:20:00', '2025-03-03 17:21:00'),
  (106, 2, 'CUP-01', 4, 6.50, 15, 'placed', '2025-03-03 18:00:00', '2025-03-03 18:00:00');

insert into shipments values
  (1, 101, '2025-03-03', '2025-03-03', '2025-03-03 15:00:00'),
  (2, 102, '2025-03-03', null, '2025-03-03 17:00:00');

insert into stock values
  ('north', 'TEA-01', 40, 0),
  ('south', 'TEA-01', 25, 1),
  ('north', 'TEA-02', 8, 2),
  ('north', 'TEA-03', 3, 0),
  ('south', 'CUP-01', 16, 4);

-- Review 5 has too many stars.
insert into reviews values
  (1, 'TEA-01', 5), (2, 'TEA-01', 4), (3, 'TEA-01', 4), (4, 'POT-01', 5), (5, 'TEA-02', 11);
