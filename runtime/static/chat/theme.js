// A blocking script, so that a chosen theme is in place before the first paint.
try {
  document.documentElement.dataset.theme = JSON.parse(localStorage.getItem("agentplatform:theme")) ?? "";
} catch {
  // The browser forbids storage: the system's theme applies.
}
