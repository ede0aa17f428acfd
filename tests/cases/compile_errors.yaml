# Mistakes that the compiler must find. Each case is the body of a function, or with `global` stands
# alone. With `right` in the place of `@` it compiles, and with `wrong` it fails with `says`.
prelude: |
  #include <pactline/pactline.hpp>
  using namespace pactline;
  using Money = Decimal<18, 2>;
  struct Customer { std::int64_t id; std::string name; };
  struct Twin { std::int64_t id; std::string name; };
  struct Order { std::int64_t id; Money total; OneOf<"paid", "lost"> status; std::optional<int> note; };
  struct Summarize {
    Input<Customer> customers;
    Input<Order> orders;
    Parameter<std::int64_t> least;
    Parameter<OneOf<"paid", "lost">> status = "paid";
    Output<Twin> result{};
  };
  inline Pipeline p("p");
  inline const auto customers = p.extract<Customer>("customers", "customers");
  inline const auto twins = p.extract<Twin>("twins", "twins");
  inline const auto orders = p.extract<Order>("orders", "orders");
  Rules<Order>& order_rules();

cases:
  swapped inputs:
    code: 'p.step("s", Summarize{@, 1});'
    right: customers, orders
    wrong: orders, customers
    says: Output<Order>.* to .*Input<Customer>
  a contract with the same columns:
    code: 'p.step("s", Summarize{.customers = @, .orders = orders, .least = 1});'
    right: customers
    wrong: twins
    says: Output<Twin>.* to .*Input<Customer>
  the output of a step into the wrong input:
    code: 'p.step("t", Summarize{@, orders, 1});'
    right: customers
    wrong: p.step("s", Summarize{customers, orders, 1}).result
    says: Output<Twin>.* to .*Input<Customer>
  an input left out:
    code: 'p.step("s", Summarize{.customers = customers, @ .least = 1});'
    right: .orders = orders,
    wrong: ""
    says: Input.*Order.* is private
  an input that does not exist:
    code: 'p.step("s", Summarize{.customers = customers, .@ = orders, .least = 1});'
    right: orders
    wrong: order
    says: no non-static data member named .order.
  an output that does not exist:
    code: 'p.load("l", "a", p.step("s", Summarize{customers, orders, 1}).@);'
    right: result
    wrong: results
    says: no member named .results.
  a load of another contract:
    code: 'p.load<Customer>("l", "a", @);'
    right: customers
    wrong: twins
    says: Output<Twin>.* to .*Output<Customer>
  a parameter left out:
    code: 'p.step("s", Summarize{customers, orders @});'
    right: ", deferred"
    wrong: ""
    says: Parameter.* is private
  a parameter of another type:
    code: 'p.step("s", Summarize{customers, orders, @});'
    right: "1"
    wrong: '"1"'
    says: to .*Parameter<long int>
  a parameter that would be rounded:
    code: 'p.step("s", Summarize{customers, orders, @});'
    right: "2"
    wrong: "2.5"
    says: double.* to .*Parameter<long int>
  a word that is not allowed:
    code: 'p.step("s", Summarize{customers, orders, 1, @});'
    right: '"lost"'
    wrong: '"payed"'
    says: this_text_is_not_one_of_the_allowed_values
  a rule on a member of another struct:
    code: 'order_rules()[&@::id].gt(0);'
    right: Order
    wrong: Customer
    says: no match for .operator\[\]
  a pattern on a number:
    code: 'order_rules()[&Order::@].pattern("a");'
    right: status
    wrong: id
    says: no matching function .*pattern
  a limit that the column cannot hold:
    code: 'order_rules()[&Order::id].gt(@);'
    right: "1"
    wrong: "0.5"
    says: double.*Limit
  a key that may be null:
    code: 'order_rules().key(&Order::@);'
    right: id
    wrong: note
    says: a key is never null
  a decimal from a double:
    code: 'std::ignore = Money(@);'
    right: '"0.1"'
    wrong: "0.1"
    says: no matching function .*Decimal\(double\)
  a product that loses digits:
    code: '[[maybe_unused]] const Money tax = (Money(1) * Money(2))@;'
    right: .rounded<18, 2>()
    wrong: ""
    says: Decimal<36, ?4>.* to .*Decimal<18, ?2>
  a member that no column can hold:
    code: 'p.extract<WithReal<@>>("e", "a");'
    global: 'template <class T> struct WithReal { T real; };'
    right: double
    wrong: float
    says: a column cannot have this type
  rules that are not static:
    code: 'p.extract<Ruled>("e", "a");'
    global: 'struct Ruled { int id; @ void rules(Rules<Ruled>&) {} };'
    right: static
    wrong: ""
    says: write `static void rules
  rules that are private:
    code: 'p.extract<Hidden>("e", "a");'
    global: 'struct Hidden { int id; @: static void rules(Rules<Hidden>&) {} };'
    right: public
    wrong: private
    says: and make it public
  a bare member of a transformation:
    code: 'p.implement<Bare>();'
    global: 'struct Bare { Input<Order> orders; @ least = 1; Output<Order> result{}; };'
    right: Parameter<int>
    wrong: int
    says: each member of a transformation is an Input, a Parameter or an Output
  a misspelt column in the builder:
    code: 'std::ignore = sql::RelationRef<Order>(sql::table("orders"))[@];'
    right: '"total"'
    wrong: '"totl"'
    says: the_contract_has_no_such_column
  a builder that takes the wrong inputs:
    code: 'p.implement<Summarize>().sql([](sql::RelationRef<@> c, auto, auto, auto) { return sql::select(c.all()).from(c); });'
    right: Customer
    wrong: Order
    says: a builder returns a sql::Query, and takes in order
  a function that writes another contract:
    code: 'p.implement<Summarize>().native([](Reader<Customer>&, Reader<Order>&, auto, auto, Writer<@>&) {});'
    right: Twin
    wrong: Customer
    says: a native function takes the transformation's members in order
  a function that returns its rows:
    code: 'p.implement<Summarize>().native([](auto&, auto&, auto, auto, auto&) { return @; });'
    right: ""
    wrong: std::vector<Twin>()
    says: a native function returns nothing
