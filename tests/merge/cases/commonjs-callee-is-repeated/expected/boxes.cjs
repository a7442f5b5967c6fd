exports.wrapValue = (value) => ({ value });
