export class Pool {
  close() {
    this.closed = true;
  }
  open(path) {
    return path.trim();
  }
}
