package convert

import (
	"strings"
	"sync"
)

// What a token is, as one letter of a text's shape. Punctuation stands for itself,
// and every word that joins a range becomes a dash.
const (
	kindSmall    = 'n' // one or two digits
	kindYear     = 'Y' // four digits
	kindDigits   = 'N'
	kindClock    = 'T' // 14:30, 14:30:05.5, 14h30
	kindMonth    = 'M'
	kindWeekday  = 'W'
	kindMeridiem = 'A' // its value is 0 or 12
	kindNoon     = 'O' // noon or midnight
	kindHours    = 'H' // Uhr, o'clock
	kindAt       = '@'
	kindWord     = 'w'
	kindFiller   = '_'
	kindUsed     = '#'
)

// The names are in lower case without accents: English, German, French, Spanish, Italian,
// Portuguese, Dutch, the Nordic languages, Polish, Czech, Romanian, Hungarian, Turkish and Russian.
var monthNames = [12]string{
	"january jan januar janner janvier janv enero ene gennaio gen janeiro januari tammikuuta stycznia styczen sty ledna ianuarie ocak января январь янв",
	"february feb febr februar feber fevrier fevr fev febrero febbraio fevereiro februari helmikuuta lutego luty lut unora februarie subat февраля февраль фев",
	"march mar marz maerz mrz mars marzo marco maart mrt marts maaliskuuta marca marzec brezna martie marcius mart марта март мар",
	"april apr avril avr abril abr aprile huhtikuuta kwietnia kwiecien kwi dubna aprilie aprilis nisan апреля апрель апр",
	"may mai mayo maggio mag maio mei maj toukokuuta maja kvetna majus mayıs мая маи",
	"june jun juni juin junio giugno giu junho kesakuuta czerwca czerwiec cze cervna iunie junius haziran июня июнь июн",
	"july jul juli juillet juil julio luglio lug julho heinakuuta lipca lipiec lip cervence iulie julius temmuz июля июль июл",
	"august aug aout agosto ago augustus augusti elokuuta sierpnia sierpien sie srpna augusztus agustos августа август авг",
	"september sep sept septembre septiembre setiembre settembre set setembro syyskuuta wrzesnia wrzesien wrz zari septembrie szeptember eylul сентября сентябрь сен",
	"october oct oktober okt octobre octubre ottobre ott outubro out lokakuuta pazdziernika pazdziernik paz rijna octombrie ekim октября октябрь окт",
	"november nov novembre noviembre novembro marraskuuta listopada listopad lis listopadu noiembrie kasım ноября ноябрь ноя",
	"december dec dezember dez decembre diciembre dic dicembre dezembro desember joulukuuta grudnia grudzien gru prosince decembrie aralık декабря декабрь дек", //nolint:misspell // French, without its accent.
}

var weekdayNames = [7]string{
	"sunday sun sonntag dimanche domingo domenica zondag sondag søndag niedziela",
	"monday mon montag lundi lunes lunedi maandag mandag poniedziałek",
	"tuesday tue tues dienstag mardi martes martedi dinsdag tisdag tirsdag wtorek",
	"wednesday wed weds mittwoch mercredi miercoles mercoledi woensdag onsdag sroda",
	"thursday thu thur thurs donnerstag jeudi jueves giovedi donderdag torsdag czwartek",
	"friday fri freitag vendredi viernes venerdi vrijdag fredag piatek",
	"saturday sat samstag sonnabend samedi sabado sabato zaterdag lordag lørdag sobota",
}

const numberedThings = "# room rm suite floor ward district item session raum saal salle sala"

type meaning struct {
	kind  byte
	value int
}

var vocabulary = sync.OnceValue(func() map[string]meaning {
	words := map[string]meaning{}
	define := func(kind byte, value int, list string) {
		for word := range strings.FieldsSeq(list) {
			words[word] = meaning{kind, value}
		}
	}
	for i, names := range monthNames {
		define(kindMonth, i+1, names)
	}
	for i, names := range weekdayNames {
		define(kindWeekday, i, names)
	}
	define(kindMeridiem, 0, "am morning morgens vormittags matin manana")
	define(kindMeridiem, 12, "pm afternoon evening abends nachmittags soir tarde noche")
	define(kindNoon, 12, "noon midday midi mediodia mezzogiorno")
	define(kindNoon, 0, "midnight minuit mitternacht medianoche mezzanotte")
	define(kindHours, 0, "h hr hrs uhr uur u heure heures horas oclock hours")
	define(kindAt, 0, "at um om kl klo alle ore las godz time")
	define('-', 0, "to until till til through thru and bis und au al hasta tot")
	define(kindFiller, 0, "the of in de del du la den st nd rd th er o º ª г года r")
	return words
})
