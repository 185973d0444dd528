// As a plain program: the arguments are a program's name and how often to run it.
Func<long> run = args[0] switch
{
    "Ledger" => Ledger.Run, "Lexicon" => Lexicon.Run, "Mixer" => Mixer.Run, "Raster" => Raster.Run,
    "Transit" => Transit.Run, "Rules" => Rules.Run, "Weblog" => Weblog.Run, _ => Parcels.Run,
};
for (int i = int.Parse(args[1]); i > 0; i--) run();
