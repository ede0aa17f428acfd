-- What happens in the shop on the second day. Run it after day1.sql.

-- Grace moves, Emmy closes her account, and Sofia opens one. Ada only retypes her email.
update customers set country = 'CA' where customer_id = 2;
delete from customers where customer_id = 4;
insert into customers values (5, 'Sofia', 'Kovalevskaya', 'sofia@example.com', 'se');
update customers set email = 'ada@example.com' where customer_id = 1;

-- 103 is cancelled, 104 is corrected, and 106 is paid.
update orders set status = 'cancelled', updated_at = '2025-03-04 08:00:00' where order_id = 103;
update orders set quantity = 2, updated_at = '2025-03-04 09:00:00' where order_id = 104;
update orders set status = 'paid', updated_at = '2025-03-04 09:30:00' where order_id = 106;

-- 107 committed late, with a time before the last one that the first run saw. 109 has a wrong status.
insert into orders values
  (107, 3, 'TEA-01', 1, 4.45, 0, 'paid', '2025-03-03 17:55:00', '2025-03-03 17:55:00'),
  (108, 5, 'TEA-02', 5, 7.90, 5, 'paid', '2025-03-04 10:15:00', '2025-03-04 10:16:00'),
  (109, 5, 'POT-01', 1, 39.00, 0, 'payed', '2025-03-04 12:00:00', '2025-03-04 12:00:00');

update shipments set delivered_on = '2025-03-04', updated_at = '2025-03-04 11:00:00'
where shipment_id = 2;
insert into shipments values (3, 106, '2025-03-04', null, '2025-03-04 14:00:00');

update stock set reserved = 5 where depot = 'north' and sku = 'TEA-02';
update stock set on_hand = 12, reserved = 3 where depot = 'south' and sku = 'CUP-01';
insert into stock values ('north', 'POT-01', 12, 1);

insert into reviews values (6, 'TEA-01', 4), (7, 'TEA-02', 3);
