import { register } from "./rules";
register("coupon", 1);
register("bulk", 2);
register("member", 3);
register("staff", 4);
