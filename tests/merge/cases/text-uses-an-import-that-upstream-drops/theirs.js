import { title } from "titles";

export const Total = (order) => <b>{order.total}</b>;

// The heading of the page.

export const Heading = (order) => <h1>{title(order)}</h1>;
