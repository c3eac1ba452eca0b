const docs = document.getElementById("docs");

document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);

/** Swagger UI puts links inside buttons, and gives a request's body no label. */
function forScreenReaders({ React: { createElement } }) {
  const DeepLink = ({ text }) => createElement("span", null, text);
  const TextArea = (given) => createElement("textarea", { "aria-label": "Request body", ...given });
  return { components: { DeepLink, TextArea } };
}

SwaggerUIBundle({
  domNode: docs,
  url: docs.dataset.schema,
  deepLinking: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
  plugins: [forScreenReaders],
  // With the token, someone who is signed in can try requests without a key.
  requestInterceptor: (request) => ({ ...request, headers: { ...request.headers, "X-CSRFToken": docs.dataset.csrf } }),
});
