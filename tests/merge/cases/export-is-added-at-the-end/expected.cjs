exports.first = 5;
exports.second = () => [exports.first];
