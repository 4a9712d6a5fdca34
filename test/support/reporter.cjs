const { reporters } = require("mocha");
const { describeWeaker } = require("./weaker.cjs");

/** The spec reporter, then the checks that were weaker, and last the one line that CI reads. */
module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.once("end", () => {
      console.log([...describeWeaker(), `${this.stats.passes} passed, ${this.stats.failures} failed`].join("\n"));
    });
  }
};
