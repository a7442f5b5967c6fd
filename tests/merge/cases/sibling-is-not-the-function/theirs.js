function cD(e){if(!e.accountId)throw Error("account is required");if(e.isLocked)return"account is locked";return e.canDelete?"deleting is allowed":"deleting is denied"}export{cD as b};
