-- Makes the source tables. It runs as it is in sqlite3, duckdb and psql.
drop table if exists orders;
drop table if exists customers;

create table customers (
  customer_id integer primary key,
  full_name text not null,
  email text not null
);
create table orders (
  order_id integer primary key,
  customer_id integer not null,
  order_total numeric(12, 2) not null,
  status text not null
);

insert into customers values
  (1, 'Ada Lovelace', 'ada@example.com'),
  (2, 'Grace Hopper', 'grace@example.com'),
  (3, 'Alan Turing', 'alan@example.com');
insert into orders values
  (1001, 1, 125.50, 'paid'),
  (1002, 1, 80.00, 'paid'),
  (1003, 2, 300.00, 'paid'),
  (1004, 3, 50.00, 'cancelled');
