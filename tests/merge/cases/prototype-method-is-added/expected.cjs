function WorkerPool(size) {
  this.size = size;
  this.handles = [];
}
WorkerPool.prototype.open = function (path) {
  return this.handles.push(path);
};
WorkerPool.prototype.close = function () {
  this.handles = [];
};
module.exports = WorkerPool;
