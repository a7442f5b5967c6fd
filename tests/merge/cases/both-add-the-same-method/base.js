export class Pool {
  open(path) {
    return path.trim();
  }
}
