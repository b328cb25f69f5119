-- The same job as jsnes.mjs, with the same inputs and outputs.
local script = {}
for frame, buttons in os.getenv("PAD"):gmatch("(%d+):(%S+)") do
    local held = {}
    for name in buttons:gmatch("%a+") do held[#name == 1 and name:upper() or name] = true end
    script[tonumber(frame)] = held
end

local function save(name, bytes)
    local file = assert(io.open(os.getenv("FOLDER") .. "/" .. name, "wb"))
    file:write(bytes)
    file:close()
end

emu.speedmode("maximum")
emu.poweron()

local started = os.clock()
local rendering = false
memory.registerwrite(0x2001, function(_, _, mask) rendering = AND(mask, 0x18) ~= 0 end)
while not rendering do emu.frameadvance() end
memory.registerwrite(0x2001, nil)

local held = {}
for frame = 1, os.getenv("FRAMES") - 1 do
    held = script[frame] or held
    joypad.set(1, held)
    emu.frameadvance()
end

save("peer.time", os.clock() - started)
save("peer.ram", memory.readbyterange(0, 0x800))
emu.exit()
