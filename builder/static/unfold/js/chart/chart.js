// Hides the theme's Chart.js, 200 kB that every page would wait for. The admin's charts are SVG from the server.
