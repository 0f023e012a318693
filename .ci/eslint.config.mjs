// The bridge's host half is modules for Node. The files in page/ are joined into one script for the browser.
const globals = (names) => Object.fromEntries(names.split(' ').map((name) => [name, 'readonly']))
const shared = 'console performance setTimeout clearTimeout setInterval clearInterval queueMicrotask URL Response fetch'
const browser = 'document localStorage sessionStorage requestAnimationFrame cancelAnimationFrame MutationObserver File atob'
const rules = Object.fromEntries(
  `no-undef no-unused-vars no-redeclare no-const-assign no-dupe-keys no-dupe-class-members no-unreachable no-fallthrough
   no-unused-private-class-members no-unsafe-optional-chaining no-unsafe-finally no-self-assign no-async-promise-executor
   no-eval no-implied-eval no-new-func no-var use-isnan valid-typeof`.split(/\s+/).map((rule) => [rule, 'error']),
)
const markup = ['innerHTML', 'outerHTML', 'insertAdjacentHTML', 'dangerouslySetInnerHTML']

export default [
  { files: ['**/bridge/*.js'], languageOptions: { globals: globals(`${shared} process`) }, rules },
  {
    files: ['**/bridge/page/*.js'],
    languageOptions: { sourceType: 'script', globals: globals(`${shared} ${browser}`) },
    rules: {
      ...rules,
      'no-restricted-syntax': [
        'error',
        ...markup.map((name) => ({ selector: `Identifier[name=${name}]`, message: "Users' text must stay text." })),
      ],
    },
  },
]
