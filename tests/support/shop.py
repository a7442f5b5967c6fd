"""A small package with a readable build and a minified one, for `show`, `edit` and `rebase`."""

from tests.support.packages import make_package, node

READABLE = """\
import { n as formatMoney } from "./money.js";
const TAX_PERCENT = Number(process.env.TAX_PERCENT ?? 20);
// What an order costs.
function totalOfOrder(order, options) {
\tlet total = 0;
\tfor (const line of order.lines) total += line.unitPrice * line.quantity;
\tif (options.includesShipping) total += order.shippingCost;
\tif (total > options.creditLimit) throw new Error("over the credit limit");
\treturn formatMoney(total + total * TAX_PERCENT / 100);
}
function labelOfOrder(order) {
\treturn order.customerName.toUpperCase() + " (draft)";
}
export { labelOfOrder, totalOfOrder };
"""
MONEY = """\
function formatMoney(amount) {
\treturn amount.toFixed(2) + " EUR";
}
export { formatMoney as n };
"""
MINIFIED = (
    'const s="é😀",c=Number(process.env.TAX_PERCENT??20);function u(e){return e.toFixed(2)+" EUR"}'
    "function a(e,t){let n=0;for(const r of e.lines)n+=r.unitPrice*r.quantity;"
    "if(t.includesShipping&&(n+=e.shippingCost),n>t.creditLimit)"
    'throw new Error("over the credit limit");return u(n+n*c/100)}'
    'function l(e){return e.customerName.toUpperCase()+" (draft)"}'
    "var p={retries:3,backoffInMilliseconds:9,name:'shop'},"
    "m=e=>(e.isStale&&e.close(),e.wasSwept=!0,e.lastSweep);"
    "export{l as labelOfOrder,a as totalOfOrder,m as sweep,s as sign,p as settings};\n"
)
FILES = {"order.js": READABLE, "money.js": MONEY, "order.min.js": MINIFIED}
ORDER = "{ lines: [{ unitPrice: 10, quantity: 2 }], shippingCost: 5, customerName: 'ann' }"


def shop(root, files=FILES, **manifest):
    return make_package(root, files, **manifest)


def answers(root, call, files=("order.js", "order.min.js")):
    """What Node gives for this call in each build. `m` is the module, and `order` an order."""
    script = f"const order = {ORDER};" + "".join(
        f"{{ const m = await import({str(root / file)!r}); console.log({call}); }}"
        for file in files
    )
    return node("--input-type=module", "-e", script).splitlines()
