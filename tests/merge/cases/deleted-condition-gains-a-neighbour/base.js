function Qa(e,t,n){if(t&&(e.from||e.count))return"rows shown from "+e.from;return n.fallbackLabel}export{Qa as label};
