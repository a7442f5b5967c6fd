module.exports = (name) => name.trim();
