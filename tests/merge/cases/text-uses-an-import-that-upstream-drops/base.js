import { money } from "money";
import { title } from "titles";

export const Total = (order) => <b>{money.format(order.total)}</b>;

// The heading of the page.

export const Heading = (order) => <h1>{title(order)}</h1>;
