export interface Item {
  name: string;
  cents: number;
  quantity: number;
}

export class Basket {
  private items: Item[] = [];

  add(item: Item): void {
    this.items.push(item);
  }

  total(): number {
    return this.items.reduce((sum, item) => sum + item.cents * item.quantity, 0);
  }
}
