function Zb(a,b,c){if(a!=null&&b&&(a.from||a.count))return"rows shown from "+a.from;return c.fallbackLabel}export{Zb as label};
