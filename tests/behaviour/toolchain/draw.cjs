// Draws one edit of a given kind that passes the type checker.
const { DeadEnd, Draft } = require("./draft.cjs");
const { projectOf } = require("./project.cjs");

const TRIES = 12;

// Each file in edits/ is a kind, and exports its forms: functions that fill in a Draft.
function drawEdit({ source, seed, kind, within }) {
  const project = projectOf(source);
  const forms = Object.entries(require(`./edits/${kind}.cjs`));
  for (let attempt = 0; attempt < TRIES; attempt++) {
    const draft = new Draft(project, `${seed} ${attempt}`, within);
    const [form, write] = draft.pick(forms);
    try {
      write(draft);
    } catch (error) {
      if (error instanceof DeadEnd) continue;
      throw error;
    }
    const edited = draft.appliedTo(source);
    if (projectOf(edited).errors().length === 0)
      return { source: edited, form, place: draft.place };
  }
  return null;
}

module.exports = { drawEdit };
