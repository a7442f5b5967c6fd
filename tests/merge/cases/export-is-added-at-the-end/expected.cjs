exports.first = 5;
exports.second = () => exports.first + 1;
