import js from "@eslint/js";

const MARKUP = /innerHTML|outerHTML|insertAdjacentHTML|dangerouslySetInnerHTML/;

/** A folder of the page may import only from those on earlier lines. */
const LAYERS = [["vendor", "values"], ["wire"], ["state", "scene", "editor"], ["views"]];

const importRules = LAYERS.flatMap((folders, layer) =>
  folders.map((folder) => {
    const regex = `^\\.\\./(?!(${LAYERS.slice(0, layer).flat().join("|")})/)`;
    const patterns = [{ regex, message: "Imports run down the layers of eslint.config.js." }];
    return {
      files: [`page/${folder}/*.js`],
      rules: { "no-restricted-imports": ["error", { patterns }] },
    };
  }),
);

export default [
  { ignores: ["page/vendor"] },
  js.configs.recommended,
  {
    rules: {
      // The type checker knows the browser's names.
      "no-undef": "off",
      "no-restricted-syntax": [
        "error",
        {
          selector: `Identifier[name=${MARKUP}], TemplateElement[value.raw=${MARKUP}]`,
          message: "A user's text must stay text.",
        },
      ],
      eqeqeq: "error",
      "prefer-const": ["error", { destructuring: "all" }],
    },
  },
  ...importRules,
];
