/** zod's messages in some fifty other languages would otherwise be loaded by every process. */
export const oneLanguage = {
  name: 'one-language',
  setup(builder) {
    builder.onLoad({ filter: /node_modules\/zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    }));
  },
};
