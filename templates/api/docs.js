const docs = document.getElementById("docs");

document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);

SwaggerUIBundle({
  domNode: docs,
  url: docs.dataset.schema,
  deepLinking: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
  // With the token, someone who is signed in can try requests without a key.
  requestInterceptor: (request) => ({ ...request, headers: { ...request.headers, "X-CSRFToken": docs.dataset.csrf } }),
});
