function Pool(size) {
  this.size = size;
  this.handles = [];
}
Pool.prototype.open = function (path) {
  return this.handles.push(path);
};
Pool.prototype.close = function () {
  this.handles = [];
};
module.exports = Pool;
