// Tests of Admission.java for branch coverage, by covanalyze.
// They assert what the code does today: review each expected result.

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;

@SuppressWarnings({"rawtypes", "unchecked"})
class AdmissionBranchTest {
    // Admission.fee(int age, boolean student), line 4

    @Test
    @DisplayName("Admission.fee No. 1: age < 0 is true")
    void fee_ageBelow0IsTrue() throws Throwable {
        IllegalArgumentException error = assertThrows(IllegalArgumentException.class, () -> Admission.fee(-1, false));
        assertEquals("age", error.getMessage());
    }

    @Test
    @DisplayName("Admission.fee No. 2: age < 6 || age >= 65 is true")
    void fee_ageBelow6OrAgeAtLeast65IsTrue() throws Throwable {
        assertEquals(0, Admission.fee(0, false));
    }

    @Test
    @DisplayName("Admission.fee No. 3: age < 18 || (student && age < 26) is true")
    void fee_ageBelow18OrStudentAndAgeBelow26IsTrue() throws Throwable {
        assertEquals(800, Admission.fee(6, false));
    }

    @Test
    @DisplayName("Admission.fee No. 4: age < 18 || (student && age < 26) is false")
    void fee_ageBelow18OrStudentAndAgeBelow26IsFalse() throws Throwable {
        assertEquals(1500, Admission.fee(18, false));
    }

    // Admission.closingHour(int day), line 17
    //   infeasible: FREE_DAY is true
    //   infeasible: case 7 is taken

    @Test
    @DisplayName("Admission.closingHour No. 1: case 0 is taken")
    void closingHour_case0IsTaken() throws Throwable {
        assertEquals(20, Admission.closingHour(0));
    }

    @Test
    @DisplayName("Admission.closingHour No. 2: case 6 is taken")
    void closingHour_case6IsTaken() throws Throwable {
        assertEquals(20, Admission.closingHour(6));
    }

    @Test
    @DisplayName("Admission.closingHour No. 3: default is taken")
    void closingHour_defaultIsTaken() throws Throwable {
        assertEquals(17, Admission.closingHour(1));
    }
}

// Written by covanalyze. Digest: 7cc3c71731001e79
