const docs = document.getElementById("docs");

document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);

/** Swagger UI puts links inside buttons, and gives a request's body no label. */
function forScreenReaders({ React: { createElement } }) {
  const DeepLink = ({ text }) => createElement("span", null, text);
  const TextArea = (given) => createElement("textarea", { "aria-label": "Request body", ...given });
  return { components: { DeepLink, TextArea } };
}

/**
 * Swagger UI's resolver for OpenAPI 3.1 takes seconds to convert the whole document before it opens one operation.
 * That for 3.0 follows only the operation's references. It drops what stands beside a `$ref`, hence the `allOf`.
 */
function quickToOpen({ fn: { resolveSubtree } }) {
  function keepSiblings(_, value) {
    if (!value?.$ref) return value;
    const { $ref, ...siblings } = value;
    return Object.keys(siblings).length ? { allOf: [{ $ref }], ...siblings } : value;
  }
  const asOlder = (spec) => ({ ...JSON.parse(JSON.stringify(spec), keepSiblings), openapi: "3.0.3" });
  return { fn: { resolveSubtree: (spec, ...rest) => resolveSubtree(asOlder(spec), ...rest) } };
}

SwaggerUIBundle({
  domNode: docs,
  url: docs.dataset.schema,
  deepLinking: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
  plugins: [forScreenReaders, quickToOpen],
  // With the token, someone who is signed in can try requests without a key.
  requestInterceptor: (request) => ({ ...request, headers: { ...request.headers, "X-CSRFToken": docs.dataset.csrf } }),
});
