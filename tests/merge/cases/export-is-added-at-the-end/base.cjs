exports.first = 1;
