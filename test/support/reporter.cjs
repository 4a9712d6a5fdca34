const { reporters } = require("mocha");

/** The spec reporter, closed by the one line that CI reads. */
module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.once("end", () => console.log(`${this.stats.passes} passed, ${this.stats.failures} failed`));
  }
};
