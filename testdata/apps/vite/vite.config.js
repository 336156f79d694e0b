import react from "@vitejs/plugin-react";

export default {
  plugins: [react()],
  cacheDir: `.cache/${process.env.PORT}`,
  server: { host: "127.0.0.1", port: Number(process.env.PORT), proxy: { "/api": process.env.API } },
};
