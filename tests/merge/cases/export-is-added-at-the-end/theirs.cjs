exports.first = 5;
