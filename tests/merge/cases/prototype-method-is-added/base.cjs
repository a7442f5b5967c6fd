function Pool(size) {
  this.size = size;
  this.handles = [];
}
Pool.prototype.open = function (path) {
  return this.handles.push(path);
};
module.exports = Pool;
