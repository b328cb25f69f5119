// Plays game.nes for FRAMES frames under the pad script in PAD, as docs/nes.md counts frames.
// Leaves the CPU seconds that the frames took in peer.time, and the console's RAM in peer.ram.
import fs from "node:fs";
import { pathToFileURL } from "node:url";

// `import` does not look among the global packages.
const { NES } = await import(pathToFileURL(`${process.env.MODULES}/jsnes/src/index.js`));

const BUTTONS = ["a", "b", "select", "start", "up", "down", "left", "right"];
const script = new Map(process.env.PAD.trim().split(/\s+/).map((entry) => entry.split(":")));

const nes = new NES({ onFrame() {}, emulateSound: false });
nes.loadROM(fs.readFileSync("game.nes", "binary"));

const started = process.cpuUsage();
while (!nes.ppu.f_bgVisibility) nes.frame();
for (let frame = 1; frame < Number(process.env.FRAMES); frame++) {
  const held = script.get(String(frame))?.split("+");
  if (held) BUTTONS.forEach((name, id) => (held.includes(name) ? nes.buttonDown(1, id) : nes.buttonUp(1, id)));
  nes.frame();
}
const { user, system } = process.cpuUsage(started);

fs.writeFileSync("peer.time", String((user + system) / 1e6));
fs.writeFileSync("peer.ram", Buffer.from(nes.cpu.mem.slice(0, 0x800)));
