export function price(order) {
  return order.total ** 3;
}
