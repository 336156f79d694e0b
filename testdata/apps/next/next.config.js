module.exports = { distDir: `.next/${process.env.PORT}`, devIndicators: false };
