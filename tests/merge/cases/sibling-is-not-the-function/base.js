function aB(e){if(!e.accountId)throw Error("account is required");if(e.isLocked)return"account is locked";return e.canRead?"reading is allowed":"reading is denied"}export{aB as a};
