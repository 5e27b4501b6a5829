// All that the page knows. The DOM is drawn from it, and is never read back.

export const state = {
  token: sessionStorage.getItem("token"),
  locked: false, // The service wants a token, or another one.
  site: null, // The newest /api/overview.
  unreachable: null, // Why the service does not answer.
  choices: {}, // For the filters' lists.
  visit: null,
};

let draw = () => {};
let isDue = false;

export function drawWith(newDraw) {
  draw = newDraw;
}

export function update(changes = {}) {
  Object.assign(state, changes);
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    draw();
  });
}
