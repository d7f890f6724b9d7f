// The live page's list of recordings, newest first.

const LISTED_RECORDINGS = 5;

class RecordingList {
  constructor() {
    Object.assign(this, { recordings: [], showsAll: false, list: el("") });
    this.node = Object.assign(section("Recordings", "", this.list), { hidden: true });
  }

  async load() {
    this.recordings = (await get("recordings")).recordings.reverse();
    this.draw();
  }

  draw() {
    const rows = this.recordings.slice(0, this.showsAll ? Infinity : LISTED_RECORDINGS).map(({ name, bytes, modified_utc }) => {
      const path = `recordings/${encodeURIComponent(name)}`;
      const report = Object.assign(link(`${path}/report`, "Report"), { target: "_blank" });
      return [breakable(name), date(modified_utc), el("span.time", `${(bytes / 1e6).toFixed(1)} MB`), el(".links", link(path, "Download"), report)];
    });
    const more = button(`Show all ${this.recordings.length}`, () => {
      this.showsAll = true;
      this.draw();
    });
    more.hidden = rows.length === this.recordings.length;
    this.node.hidden = !rows.length;
    this.list.replaceChildren(table(["Name", "Last written", "Size", "Get"], rows), more);
  }
}
